editlearn evaluate --sample rrna16s_v3 --report rrna.html
editlearn evaluate train.tsv --test test.tsv --method gesl --method nca
editlearn evaluate proteins.fasta.gz --labels families.xlsx --costs BLOSUM62 --gap 4

editlearn fit genes.fasta --taxonomy -o taxa.model
editlearn fit reads.fasta --labels taxa.xlsx -o taxa.model
editlearn fit typos.csv -o typos.model --method nca

editlearn predict taxa.model new.fastq.gz --min-probability 0.8 > taxa.tsv

editlearn match typed.txt names.txt --model typos.model -k 3 --max-distance 12
editlearn match --text jonh names.txt
editlearn match reads.fastq genes.fasta --label-pattern 'g:([^;]+)' --align infix --strand both

editlearn link customers.csv register.xlsx --one-to-one > joined.tsv
editlearn link a.csv b.csv --column source=title --column target=name --pairs known.csv
