python - <<'EOF'
import random
from pathlib import Path
from nicknames import name_triplets

random.seed(0)
names = sorted({triplet.name1 for triplet in name_triplets()})
slips = dict(zip("qwertyuioasdfghjkzxcvbn", "wertyuiopsdfghjklxcvbnm"))

def mistype(letter):
    if letter in "aeiou" and random.random() < 0.2:
        return ""
    return slips.get(letter, letter) if random.random() < 0.2 else letter

def by_ear(name):
    return name.replace("ph", "f").replace("ie", "y").replace("ll", "l").replace("th", "t")

pairs = [("".join(map(mistype, by_ear(name))), name) for name in random.sample(names, 1000)]
rows = [f"{typed},{name}\n" for typed, name in pairs if typed]
Path("typos.csv").write_text("source,target\n" + "".join(rows))
Path("names.txt").write_text("\n".join(names) + "\n")
EOF
head -n 4 typos.csv

editlearn evaluate typos.csv --method em

editlearn fit typos.csv -o typos.model
printf 'ksne\nhrln\n' > typed.txt
editlearn match typed.txt names.txt | cut -f 2,5,6
editlearn match typed.txt names.txt --model typos.model | cut -f 2,5,6

editlearn show typos.model --save-costs costs.csv | tail -n 15 | head -n 8
editlearn distance --text ksne jane --costs costs.csv
