import os
import subprocess
import sys
import textwrap


def run_python(program, **environment):
    """Run a program in a new interpreter, which must end well and quietly, and give its output."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
