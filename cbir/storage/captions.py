"""Full-text search of the captions and keywords that files carry."""

import re
import unicodedata

from cbir.metadata.values import Facts
from cbir.storage.database import Database
from cbir.storage.files import ALL, Filter

_STOP_WORD = re.compile(r"an?|the|my|some|of|in|on|at|to|and|with|photo(graph)?s?|pictures?|images?", re.I)
# Thai, Japanese and Chinese have no spaces, so each character is indexed as a word and found as a phrase.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


def put(db: Database, fact: int, facts: Facts) -> None:
    """Index a file's caption and keywords under its id in `facts`."""
    if facts.caption or facts.keywords:
        texts = facts.caption or "", ", ".join(facts.keywords)
        db.rows(
            "INSERT INTO captions (rowid, caption, keywords) VALUES (?, ?, ?)", fact, *map(_spaced, texts)
        )


def matching(db: Database, words: str, only: Filter = ALL) -> list[int]:
    """Return the pictures whose file has all the words in its caption and keywords, the best match first.

    Case, accents, English endings and words such as "the" do not count. Words in double quotes must come
    together. A video that matches gives all its frames, in order.
    """
    terms = [term.strip('"') for term in re.findall(r'"[^"]*"|[^\s"]+', words.replace("\0", " "))]
    terms = [term for term in terms if re.search(r"[^\W_]", term) and not _STOP_WORD.fullmatch(term)]
    if not terms:
        return []
    where, parameters = only.sql(by_picture=True)
    found = db.column(
        f"""SELECT picture FROM (
                SELECT file AS matched, rank FROM captions CROSS JOIN facts ON facts.id = captions.rowid
                WHERE captions MATCH ?
            ) CROSS JOIN searchable ON path = matched WHERE {where} ORDER BY rank, path, frame""",
        *(" ".join(f'"{_spaced(term)}"' for term in terms), *parameters),
    )
    return list(dict.fromkeys(found))


def _spaced(text: str) -> str:
    return _UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFC", text))
