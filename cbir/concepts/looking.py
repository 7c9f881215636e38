"""Gives the records of any picture, running the models where the collection lacks them. It stores nothing."""

from cbir.decoding.decode import Picture
from cbir.features.records import StoredBags
from cbir.features.thing_records import thing_bags
from cbir.features.things import side_needed
from cbir.images import Images, Source
from cbir.ranking.corpus import Corpus
from cbir.ranking.scorer import Stored
from cbir.storage import pictures


def look_at(images: Images, corpus: Corpus, image: Source, with_things: bool) -> Stored:
    if isinstance(found := images.look_up(image), Picture):
        whole, regions = images.describer.bag(found.pixels)
        stored = Stored(
            StoredBags.of(corpus.preset, [(whole.tobytes(), regions.tobytes())]), thing_bags([b""])
        )
        size = found.width, found.height
    else:
        row = pictures.rows(corpus.db, [found])[found]
        stored, size = corpus.bags.stored([found]), (row.width, row.height)
    if not with_things or stored.things.sizes.all():
        return stored
    things = images.describer.things(images.decoded(image, side_needed(*size)))
    return stored._replace(things=thing_bags([things.tobytes()]))
