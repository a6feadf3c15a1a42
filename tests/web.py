"""A web site on loopback, and some text to put on it."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Three short articles, each with paragraphs of English and German sentences.
ARTICLES = {
    "river": [
        [
            (
                "The Elbe flows through Dresden and Hamburg.",
                "Die Elbe fließt durch Dresden und Hamburg.",
            ),
            (
                "In 2002 it flooded many towns along its banks.",
                "Im Jahr 2002 überschwemmte sie viele Städte an ihren Ufern.",
            ),
        ],
        [
            (
                "Ships carry grain and timber down to the sea.",
                "Schiffe bringen Getreide und Holz hinunter zum Meer.",
            )
        ],
        [
            (
                "In winter the river sometimes freezes, and then nothing moves for weeks.",
                "Im Winter friert der Fluss manchmal zu, und dann bewegt sich wochenlang nichts.",
            )
        ],
    ],
    "bread": [
        [
            (
                "Mix 500 grams of flour with yeast and warm water.",
                "Mischen Sie 500 Gramm Mehl mit Hefe und warmem Wasser.",
            )
        ],
        [
            ("Let the dough rest for 45 minutes.", "Lassen Sie den Teig 45 Minuten ruhen."),
            (
                "Then bake it at 220 degrees until the crust is brown.",
                "Backen Sie ihn dann bei 220 Grad, bis die Kruste braun ist.",
            ),
        ],
    ],
    "library": [
        [
            (
                "The Goethe library opens on Monday at 9:30.",
                "Die Goethe-Bibliothek öffnet am Montag um 9:30 Uhr.",
            )
        ],
        [
            (
                "Students of the Humboldt university may borrow 12 books at a time.",
                "Studenten der Humboldt-Universität dürfen 12 Bücher auf einmal ausleihen.",
            )
        ],
    ],
}
PAIRS = sorted(pair for article in ARTICLES.values() for block in article for pair in block)


def paragraphs(name, lang):
    return [" ".join(pair[lang == "de"] for pair in block) for block in ARTICLES[name]]


def page(texts=(), links=(), head=""):
    menu = "".join(f'<li><a href="{link}">More to read</a></li>' for link in links)
    body = "".join(f"<p>{text}</p>" for text in texts)
    return f"<html><head>{head}</head><body><ul>{menu}</ul>{body}</body></html>"


class Site(ThreadingHTTPServer):
    """A page is HTML, `(status, headers, body)`, or a function of the request that gives one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.pages, self.requests = f"http://127.0.0.1:{self.server_port}", {}, []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)

    @property
    def paths(self):
        return [path for _, path, _ in self.requests if path != "/robots.txt"]

    def add_articles(self):
        for name in ARTICLES:
            for lang in ("en", "de"):
                self.pages[f"/{lang}/{name}.html"] = page(paragraphs(name, lang))
        self.pages["/"] = page(links=list(self.pages))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.requests.append((time.monotonic(), self.path, self.headers))
        found = site.pages.get(self.path) or site.pages.get(self.path.partition("?")[0])
        with contextlib.suppress(ConnectionError):
            found = found(self) if callable(found) else found or (404, {}, "")
            status, headers, body = found if isinstance(found, tuple) else (200, {}, found)
            self.send_response(status)
            for name, value in {"Content-Type": "text/html", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            for part in [body] if isinstance(body, str | bytes) else body:
                self.wfile.write(part.encode() if isinstance(part, str) else part)

    def log_message(self, *_):
        pass
