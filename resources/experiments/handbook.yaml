# yaml-language-server: $schema=../config.schema.json
# A student from nothing but a web site: the Debian Administrator's Handbook by Raphaël Hertzog and
# Roland Mas, with its volunteers' translations (CC BY-SA 3.0 or GPL-2+). Serve it first:
#   apt install debian-handbook
#   python -m http.server 8765 --bind 127.0.0.1 --directory /usr/share/doc/debian-handbook/html
name: handbook
pairs: [en-de]

corpora:
  book: &book
    crawl: http://127.0.0.1:8765/
    limits: {delay: 0} # it is your own server
    align: fast
  unpaired: {<<: *book, monolingual: true}
valid: {holdout: book, size: 150}
tests:
  book: {holdout: book, size: 300}

subwords: {size: 3000}
hardware: {threads: 1}

systems:
  teacher:
    model: small
    data: [book]
    training: {epochs: 6, batch_tokens: 1024}
  student:
    model: tiny
    data: [book, {distill: [book, unpaired], with: teacher}]
    training: {epochs: 9, batch_tokens: 1024}
    export: int8
