python - <<'EOF'
from pathlib import Path
from PIL import Image
from sklearn.datasets import load_digits

digits = load_digits()
for k in range(903):
    digit = digits.target[k]
    path = Path(f"glyphs/{digit}/{k}.png" if k < 900 else f"inbox/is-{digit}.png")
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray((255 - 15 * digits.images[k]).astype("uint8"))
    image.resize((16, 16), Image.Resampling.BICUBIC).save(path)
EOF

editlearn evaluate glyphs --method auto --report digits.html

editlearn fit glyphs -o digits.model --method em
editlearn predict digits.model inbox

python - <<'EOF'
import editlearn as el
from matplotlib import font_manager, pyplot
from PIL import Image, ImageDraw, ImageFont

def glyph(letter):
    image = Image.new("L", (90, 90), "white")
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 70)
    ImageDraw.Draw(image).text((20, 5), letter, "black", font)
    return el.chain_code(image, outlines="all")

codes = glyph("ä"), glyph("å")
for code, ax in zip(codes, pyplot.subplots(1, 2, figsize=(6, 4))[1]):
    el.plot.contour(code, script=el.edit_script(*codes), ax=ax)
pyplot.savefig("parts.png")
EOF

cat > pens.jsonl <<'EOF'
{"label": "T", "strokes": [[[0, 0], [10, 0]], [[5, 0], [5, 12]]]}
{"label": "plus", "strokes": [[[0, 5], [10, 5]], [[5, 0], [5, 10]]]}
{"label": "7", "strokes": [[[0, 0], [8, 0], [3, 12]]]}
EOF
cat > drawn.jsonl <<'EOF'
{"id": "mine", "strokes": [[[300, 104], [352, 98], [410, 101]], [[357, 103], [353, 170], [351, 228]]]}
EOF
editlearn match drawn.jsonl pens.jsonl --no-sequences
python - <<'EOF'
import editlearn as el

el.plot.contour(el.read_dataset("drawn.jsonl").items[0]).figure.savefig("stroke.png")
EOF
