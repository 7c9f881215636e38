"""Writes the list of ordinary English words that tells "in the bath" from "in Bath".

apt install wamerican-small && python scripts/write_words.py /usr/share/dict/american-english-small
"""

import gzip
import sys
from pathlib import Path

words = [word for word in Path(sys.argv[1]).read_text("utf-8").split() if word.isalpha() and word.islower()]
target = Path(__file__).parent.parent / "cbir" / "browsing" / "words.txt.gz"
target.write_bytes(gzip.compress("\n".join(words).encode(), mtime=0))
