format: jb-book
root: index
parts:
  - caption: I. Text and counts
    numbered: true
    chapters:
      - file: chapters/01-tokenization
      - file: chapters/02-ngrams
      - file: chapters/03-embeddings
  - caption: II. Building a model
    numbered: true
    chapters:
      - file: chapters/04-transformer
  - caption: Formulas
    chapters:
      - file: formulas/formula-sheet
  - caption: Appendix
    chapters:
      - file: appendix/primer
      - file: appendix/bibliography
