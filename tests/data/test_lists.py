import shutil

import pytest

from bovw.data.layouts import open_dataset
from bovw.runtime.errors import BovwError

# The text files, then each image with the label and side that it must get.
LAYOUTS = {
    "Places365": (
        {
            "categories_places365.txt": "/a/abbey 0\n/b/bar/indoor 1",
            "places365_train_standard.txt": "/a/abbey/1.jpg 0\n/b/bar/indoor/1.jpg 1",
            "places365_val.txt": "Places365_val_1.jpg 1",
            "places365_test.txt": "Places365_test_1.jpg",
        },
        [
            "data_256/a/abbey/1.jpg a/abbey train",
            "data_256/b/bar/indoor/1.jpg b/bar/indoor train",
            "val_256/Places365_val_1.jpg b/bar/indoor test",
        ],
    ),
    "Places365 without its training images": (
        {"places365_train_standard.txt": "/a/abbey/1.jpg 0", "places365_val.txt": "val_1.jpg 7"},
        ["val_256/val_1.jpg 7 -"],
    ),
    "Places365 in easy folders": (
        {"train.txt": "train/abbey/1.jpg", "val.txt": "val/abbey/1.jpg"},
        ["train/abbey/1.jpg abbey train", "val/abbey/1.jpg abbey test"],
    ),
    "MiniPlaces with its kit": (
        {
            "kit/data/categories.txt": "/a/b 0",
            "kit/data/train.txt": "train/a/b/1.jpg 0",
            "kit/data/val.txt": "val/1.jpg 0",
        },
        ["images/train/a/b/1.jpg a/b train", "images/val/1.jpg a/b test"],
    ),
    "Indoor67": (
        {"TrainImages.txt": "bar/a b.jpg\r\ngym/2.gif.jpg\r\n", "TestImages.txt": "bar/3.jpg"},
        ["Images/bar/3.jpg bar test", "Images/bar/a b.jpg bar train", "Images/gym/2.gif.jpg gym train"],
    ),
    "backslashes under split folders": (
        {"train.txt": "Coast\\1.jpg 1", "test.txt": "Coast\\1.jpg 1"},
        ["test/Coast/1.jpg 1 test", "train/Coast/1.jpg 1 train"],
    ),
    "parallel lists": (
        {"files.txt": "1.jpg\n2.jpg\n", "labels.txt": "living room\nbar\n\n"},
        ["1.jpg living room -", "2.jpg bar -"],
    ),
    "parallel lists with a split": (
        {"train_files.txt": "1.jpg", "train_labels.txt": "a", "test.txt": "2.jpg", "test_labels.txt": "b"},
        ["1.jpg a train", "2.jpg b test"],
    ),
    "notes that are no list": ({"training.txt": "Took 3 hours."}, ["a/1.jpg a -", "b/1.jpg b -"]),
}


def write(root, texts):
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_listed_image_gets_its_label_and_side(put, rows, layout):
    texts, lines = LAYOUTS[layout]
    root = put(*(line[: line.rindex(".jpg") + 4] for line in lines))
    assert rows(open_dataset(write(root, texts))) == lines


def test_sun397_has_ten_splits_over_one_list_of_images(put, rows):
    root = put(*(f"SUN397/a/abbey/{number}.jpg" for number in range(12)))
    for n in range(1, 11):
        lists = {"Training": f"/a/abbey/{n}.jpg", "Testing": f"/a/abbey/{n + 1}.jpg"}
        write(root, {f"Partitions/{side}_{n:02}.txt": text for side, text in lists.items()})
    dataset = open_dataset(root)
    assert (len(dataset.paths), dataset.classes) == (11, ("a/abbey",))
    drawn = [[int(dataset.paths[index].stem) for (index,) in split] for split in dataset.splits]
    assert drawn == [[n, n + 1] for n in range(1, 11)]


def test_an_image_in_both_lists_is_on_both_sides(put, rows):
    root = write(put("a/1.jpg"), {"train.txt": "a/1.jpg", "test.txt": "a/1.jpg"})
    assert rows(open_dataset(root)) == ["a/1.jpg a test", "a/1.jpg a train"]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"train.txt": "1.jpg a\n2.jpg"}, "line 2: no label"),
        ({"train.txt": "1.jpg a\n\nthe end"}, "line 3: 'the end' names no image"),
        ({"train.txt": "9.jpg a"}, "not under"),
        ({"train.txt": "1.jpg 5", "categories.txt": "/a 0"}, "class 5"),
        ({"train.txt": "1.jpg a", "old/train.txt": "1.jpg a"}, "two lists"),
        ({"files.txt": "1.jpg\n2.jpg", "labels.txt": "a"}, "2 images but .* 1 line"),
    ],
)
def test_faulty_lists_are_refused_with_the_cause(put, texts, cause):
    with pytest.raises(BovwError, match=cause):
        open_dataset(write(put("1.jpg", "2.jpg"), texts))


def test_real_miniplaces_opens_as_it_stands(real_data):
    dataset = open_dataset(real_data("miniplaces"))
    ((train, test),) = dataset.splits
    assert (len(train), len(test), len(dataset.classes)) == (6000, 2000, 100)
    assert all(dataset.paths[i].parent.as_posix().endswith(f"/{dataset.labels[i]}") for i in train)
    assert all(dataset.paths[i].is_file() for i in test)


@pytest.mark.parametrize(
    ("name", "image", "n_images", "n_classes"),
    [
        ("places365", "val_256/Places365_val_00000001.jpg", 36_500, 365),
        ("sun397", "SUN397/a/abbey/sun_aqswjsnjlrfzzhiz.jpg", 19_850, 397),
        ("indoor67", "Images/kitchen/int474.jpg Images/gameroom/bt_132294gameroom2.jpg", 6_700, 67),
    ],
)
def test_the_real_official_lists_are_read_whole(real_data, put, name, image, n_images, n_classes):
    root = put(*image.split())
    shutil.copytree(real_data("lists") / name, root / "lists", copy_function=shutil.copyfile)
    (root / "lists").chmod(0o755)
    dataset = open_dataset(root)
    assert (len(dataset.paths), len(dataset.classes)) == (n_images, n_classes)
    assert dataset.paths[0].is_file() and not dataset.labels[0].isdecimal()
