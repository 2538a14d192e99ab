"""Data that would give a plausible wrong score is stopped or named, by every command alike."""

from itertools import product

import numpy as np
import pytest
from PIL import Image

from data_modules.support.names import canonical

COMMANDS = [
    "data check",
    "run --method fedavg --budget smoke --set rounds=1 --dataset",
    "table fedpte-1 --methods fedavg --budget smoke --dry-run --dataset",
]


def write(top, folders, flat=False):
    for (k, folder), number in product(enumerate(folders.split()), range(5)):
        (top / folder).mkdir(parents=True, exist_ok=True)
        image = Image.new("L", (8, 8), 5 * k + number) if flat else Image.effect_noise((8, 8), 50)
        image.save(top / folder / f"{number}.png")
    return top


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("folders", "code", "message"),
    [
        ("a/images a/img b/images b/img", 2, "look like splits or folders of images"),
        ("a/cat a/dog a/Testing", 2, "look like splits or folders of images: 'Testing'"),
        ("train/cat train/dog test/unknown", 2, "No test class of own occurs in training"),
        ("train/cat train/dog test/cat test/fox", 0, "never occur in training: 'fox'"),
        ("a/cat a/dog b/cat b/dog c/0 c/1", 0, "share no class with the others: 'c'"),
        ("a/Cat a/dog b/cat b/dog", 0, "'Cat' and 'cat' are taken as one class"),
        ("a/hot_dog a/hot-dog a/cat", 0, "'hot-dog' and 'hot_dog' are taken as one class"),
        ("a/cat b/cat", 2, "only the class 'cat'"),
        ("a/test/cat b/test/dog", 2, "no images to train on"),
    ],
)
def test_senseless_labels(fedshift, tmp_path, command, folders, code, message):
    outcome = fedshift(command, write(tmp_path / "own", folders))
    assert outcome.code == code and message in outcome.out + outcome.err


def test_sensible_data_gets_no_warning(fedshift, tmp_path):
    top = write(tmp_path / "own", "a/car a/train a/-1 b/car b/train b/1")
    checked = fedshift("data check --json", top).json
    assert not checked["notes"] and len(checked["classes"]) == 4


def test_a_published_dataset_is_checked_too_and_the_caption_says_so(fedshift, tmp_path):
    write(tmp_path / "root/office-caltech", "amazon/bike amazon/mug dslr/bike dslr/mug", flat=True)
    outcome = fedshift("table fedpte-2 --methods fedavg --budget smoke --data-root root")
    for text in (outcome.err, (tmp_path / "runs/fedpte-2.md").read_text("utf-8")):
        assert "one flat colour after decoding, in 'Amazon', 'DSLR'" in text


def test_masks_without_a_foreground(fedshift, tmp_path):
    write(tmp_path / "own", "a/images b/images")
    for domain, number in product("ab", range(5)):
        (tmp_path / "own" / domain / "masks").mkdir(exist_ok=True)
        Image.new("L", (8, 8)).save(tmp_path / "own" / domain / "masks" / f"{number}.png")
    assert "No mask of own has a foreground" in fedshift("data check own").err
    for path in tmp_path.glob("own/a/masks/*"):
        Image.fromarray(np.eye(8, dtype=np.uint8)).save(path)
    assert "No mask has a foreground in 'b (test)', 'b (train)'" in fedshift("data check own").out


def test_a_class_that_only_the_held_out_domain_has_is_named(fedshift, tmp_path):
    write(tmp_path / "own", "a/cat a/dog b/cat b/fox")
    outcome = fedshift(f"{COMMANDS[1]} own --backbone cnn --protocol lodo --target b")
    assert "50.0% of b's images are of classes that no source trains on" in outcome.err


@pytest.mark.parametrize(
    ("first", "second"),
    [("-1", "1"), ("HER2-", "HER2"), ("grade -1", "grade 1"), ("1_11", "11_1"), ("1-2", "12")],
)
def test_a_sign_or_the_place_of_a_digit_makes_another_name(fedshift, tmp_path, first, second):
    write(tmp_path, "a b")
    rows = (
        f"{f}/{n}.png,{c},x,adult\n" for f, c in (("a", first), ("b", second)) for n in range(5)
    )
    (tmp_path / "signed.csv").write_text("path,label,domain,age_group\n" + "".join(rows))
    assert set(fedshift("data check --json signed.csv").json["classes"]) == {first, second}


def test_other_spellings_are_one_name():
    assert len(set(map(canonical, ["T-shirt 2", "t_shirt_2", " tshirt-2", "T - Shirt2"]))) == 1
