# What `stillhouse init --pair` knows about public corpora that their indexes do not say.
# Patterns are regular expressions that match a whole name, in any case.

# Our name for a corpus that is published under several. A pattern matches CORPUS or CORPUS/RELEASE,
# and the first match counts. Any other corpus has its own name, in lower case.
names:
  'Statmt-(?:newstest|generaltest|florestest)b?(?:_\w+)?/20(\d\d).*': 'wmt\1'
  'Statmt-newsdev_\w+/20(\d\d)': 'wmt\1-dev'
  'Statmt-wikipedia_(dev|devtest)_\w+': 'wmt20-wikipedia-\1'
  'Flores-flores\d+_(\w+)': 'flores-\1'
  'Microsoft-ntrex': ntrex
  'OPUS-opus100_(\w+)': 'opus100-\1'
  'ELRC-(\d+)-.*': 'elrc-\1'
  'Multi(CCAligned|ParaCrawl|HPLT|MaCoCu)': '\1'
  'Statmt-(europarl|ccaligned|paracrawl|commoncrawl)(?:_\w+)?': '\1'
  'Statmt-(pmindia|gnome|kde4|tatoeba|ubuntu|wikimedia)': '\1'
  'Statmt-news_commentary(?:_\w+)?': news-commentary
  'Statmt-wiki_?titles': wikititles
  'Statmt-bible_clean': bible-uedin
  'ParaCrawl-paracrawl/1_bonus': paracrawl-bonus
  '(?:ParaCrawl|Facebook|EU|AllenAi|Masakhane)-(paracrawl|wikimatrix|ecdc|nllb|ffr)': '\1'
  '(?:Phontron|StanfordNLP|WAT)-(kftt|jesc|alt)_train': '\1'
  'KECL-paracrawl': jparacrawl
  'IITB-hien_train': iitb
  'JoshuaDec-indian_training': joshua-ipc
  'AI4Bharath-samananthar': samanantar
  'StanfordNLP-(?:wmt|iwslt)\d+_train': stanfordnlp-nmt

# Corpora that OPUS has as one, and mtdata in parts.
parts:
  tildemodel: 'tilde-.*'
  anuvaad: 'anuvaad-.*'
  scb_mt_en_th: 'vistecai-scb_mt_.*'

# Collections, with what they contain. One is left out if any of that is listed.
collections:
  wmt-news: 'wmt(0\d|1\d)(-dev)?'
  parice: 'parice-.*|opensubtitles|tatoeba'
  nllb: ccmatrix
  stanfordnlp-nmt: 'europarl|news-commentary|commoncrawl|ted2013'
  'opus100-train|statmt-opus': 'gnome|kde4|ubuntu|tatoeba|opensubtitles|tanzil|wikimedia'

# Sets for evaluation, besides sacreBLEU's.
tests: 'wmt\d\d|.*[-_](dev|test|devtest|tune|val)|.*test\d{4}|ntrex|tico-19|elrc-5192'

# Training text that is used only where there is little else, by the reason.
noisy:
  Mined from the web: 'ccaligned|ccmatrix|nllb|j?paracrawl.*|hplt|macocu|commoncrawl|giga-fren|gourmet|hrenwac|wikimatrix|wikipedia|samanantar|anuvaad.*'
  Loosely aligned subtitles and books: 'opensubtitles|qed|jesc|tep|eubookshop|tanzil'
  Software strings: 'gnome|kde4|kdedoc|ubuntu|php|openoffice|translatewiki|mdn_web_docs|tldr-pages|motorola-.*'

# Text that is used only where there is nothing else, by the reason.
unsuited:
  Names, titles and word lists: 'xlent|.*wikititles|.*_dict|eu-eac_forms'
  Tokenised: 'neulab-.*|stanfordnlp-(nmt|.*test\d{4})'
  Made by machine, or not filtered: 'statmt-backtrans_.*|statmt-wmt20_enps_aligntask'
  Drawn from other corpora: 'opus100-.*'
