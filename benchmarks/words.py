"""Searches from words alone on `voc`: in several languages, and for what is not there.

python -m benchmarks.words DATA/voc
"""

from pathlib import Path

import click
import numpy as np

from benchmarks.data import Dataset
from benchmarks.ranking import Product

# In the order of the labels. The translations are a language model's.
NAMES = {
    "English": "aeroplane, bicycle, bird, boat, bottle, bus, car, cat, chair, cow, dining table, dog, horse, "
    "motorbike, person, potted plant, sheep, sofa, train, television",
    "Spanish": "avión, bicicleta, pájaro, barco, botella, autobús, coche, gato, silla, vaca, "
    "mesa de comedor, perro, caballo, motocicleta, persona, planta en maceta, oveja, sofá, tren, televisor",
    "Russian": "самолёт, велосипед, птица, лодка, бутылка, автобус, автомобиль, кошка, стул, корова, "
    "обеденный стол, собака, лошадь, мотоцикл, человек, комнатное растение, овца, диван, поезд, телевизор",
    "Chinese": "飞机, 自行车, 鸟, 船, 瓶子, 公共汽车, 汽车, 猫, 椅子, 牛, 餐桌, 狗, 马, 摩托车, 人, 盆栽, "
    "羊, 沙发, 火车, 电视",
    "Hindi": "हवाई जहाज़, साइकिल, पक्षी, नाव, बोतल, बस, कार, बिल्ली, कुर्सी, गाय, खाने की मेज़, कुत्ता, घोड़ा, "
    "मोटरसाइकिल, व्यक्ति, गमले का पौधा, भेड़, सोफ़ा, रेलगाड़ी, टेलीविज़न",
}
ABSENT = [
    "xqzzt",
    "lorem ipsum",
    "giraffe",
    "zebra",
    "volcano",
    "x-ray",
    "microscope",
    "pineapple",
    "igloo",
    "tank",
]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    dataset = Dataset(folder)
    collection = dataset.collection("standard")
    for language, names in NAMES.items():
        figures = []
        for label, name in zip(sorted(dataset.boxes), names.split(", "), strict=True):
            search = collection.search(text=name)
            truths = [dataset.truth(hit.path, label) for hit in search.matches()]
            f1 = 2 * truths.count(True) / (len(truths) - truths.count(None) + len(dataset.boxes[label]))
            figures.append([dataset.average_precision(Product(search).ranked(dataset.folder), label), f1])
            search.delete()
        print(
            "{:8} mAP {:.3f}, F1 of the matches {:.3f}".format(language, *np.mean(figures, axis=0)),
            flush=True,
        )
    for words in ABSENT:
        print(f"{words}: {len((search := collection.search(text=words)).matches())} matches")
        search.delete()


if __name__ == "__main__":
    main()
