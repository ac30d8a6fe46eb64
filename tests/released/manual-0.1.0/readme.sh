editlearn evaluate --sample rrna16s_v3 --report report.html   # does learning help?
editlearn fit genes.fasta -o taxa.model                       # or --labels families.xlsx
editlearn predict taxa.model reads.fastq --min-probability 0.8
editlearn match typed.txt names.txt -k 3
editlearn match reads.fastq genes.fasta --align infix --strand both
editlearn diff old.xml new.xml --moves --patch changes.xml
editlearn link customers.csv register.xlsx
