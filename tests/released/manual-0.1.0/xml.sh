cat > old.xml <<'EOF'
<order id="17">
  <customer>Corner Shop</customer>
  <item><name>Tea</name><price>5</price></item>
  <item><name>Cocoa</name><price>7</price></item>
  <urgent/>
</order>
EOF
cat > new.xml <<'EOF'
<order id="17">
  <customer>Corner Shop</customer>
  <items>
    <item><name>Tea</name><price>5</price></item>
    <item><name>Cocoa</name><price>8</price></item>
  </items>
</order>
EOF
editlearn diff old.xml new.xml --html changes.html || echo "They differ."

cat > moved.xml <<'EOF'
<order id="17">
  <item><name>Tea</name><price>5</price></item>
  <item><name>Cocoa</name><price>7</price></item>
  <urgent/>
  <customer>Corner Shop</customer>
</order>
EOF
editlearn diff old.xml moved.xml --moves || true

sed 's/>7</>8</' old.xml > dearer.xml
editlearn diff old.xml dearer.xml --patch price.xml > /dev/null || cat price.xml
sed 's/<urgent/<!-- by Friday --><urgent/' old.xml > mine.xml
editlearn patch mine.xml price.xml

python - <<'EOF'
import random
from pathlib import Path

random.seed(0)
kinds = {"order": "deliver", "invoice": "due", "quote": "expires"}
for k in range(63):
    kind = list(kinds)[k % 3]
    party = random.choice(["<customer/>", "<client/>", "<buyer/>"])
    items = "<item><name/><price/></item>" * random.randint(1, 5)
    notes = "<note/>" * random.randint(0, 4)
    path = Path(f"documents/{kind}/{k}.xml" if k < 60 else f"inbox/{kind}.xml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<doc>{party}{items}{notes}<terms><{kinds[kind]}/></terms></doc>")
EOF
editlearn evaluate documents --method gesl

editlearn fit documents -o documents.model --method gesl
editlearn predict documents.model inbox
