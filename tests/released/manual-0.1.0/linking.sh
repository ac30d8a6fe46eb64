python - <<'EOF'
import csv, random
from nicknames import name_triplets

random.seed(0)
nicknames = {t.name1: t.name2 for t in sorted(name_triplets()) if t.relationship == "has_nickname"}
names = sorted(nicknames)

def address():
    return f"{random.randint(1, 99)} {random.choice(names)} {random.choice(['Road', 'Street'])}".title()

register, customers = [["id", "name", "address", "born"]], [["id", "name", "address", "born", "truth"]]
for k in range(2000):
    given, family = random.choice(names), random.choice(names) + "son"
    home, born = address(), random.randint(1940, 2005)
    register.append([f"r{k}", f"{given} {family}".title(), home, born])
    truth = f"r{k}" if k % 4 else ""
    if not truth:
        given, born = random.choice(names), random.randint(1940, 2005)
    home = address() if random.random() < 0.2 else home.replace("Road", "Rd").replace("Street", "St.")
    customers.append([f"c{k}", f"{family} {nicknames[given]}".upper(), home, born, truth])

for name, rows in ("register.csv", register), ("customers.csv", customers[:801]):
    with open(name, "w", newline="") as file:
        csv.writer(file).writerows(rows)
EOF

editlearn link customers.csv register.csv > joined.tsv
head -n 4 joined.tsv | cut -f 2-4,7-

editlearn link customers.csv register.csv --min-probability 0.5 | awk -F '\t' '$5 == $6' | wc -l

awk -F '\t' 'NR == 1 { print "source,target,label" } NR > 1 && NR <= 201 && $6 { print $1 "," $6 "," ($5 == $6) }' joined.tsv > known.csv
editlearn link customers.csv register.csv --pairs known.csv --min-probability 0.5 --one-to-one > better.tsv
awk -F '\t' '$5 == $6' better.tsv | wc -l
