editlearn sample rrna16s_genes > genes.fasta
editlearn sample rrna16s_reads > reads.fasta
head -n 1 genes.fasta
grep '>' reads.fasta | head -n 5

editlearn fit genes.fasta -o taxa.model

editlearn predict taxa.model reads.fasta --min-probability 0.8 > taxa.tsv
cut -f 1,2 taxa.tsv | head -n 6

grep -w read3 taxa.tsv | cut -f 4,5

editlearn match reads.fasta genes.fasta --label-pattern 'g:([^;]+)' --align infix --strand both --costs dna --no-sequences > hits.tsv
cut -f 1,4- hits.tsv | head -n 4
