"""Where the five digit domains are published, and how each becomes FedBN's split."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from data_modules.digit import formats
from data_modules.download import RemoteFile
from data_modules.published import Source
from data_modules.samples import Domain, Samples

DIGITS = tuple("0123456789")
TRAIN_SIZE = 7438  # USPS's 80%, to which FedBN cuts every domain


@dataclass(frozen=True)
class Published:
    spellings: tuple[str, ...]
    """Names of the domain's folder, FedBN's first."""
    sides: set[int]
    sizes: set[tuple[int, int]]
    """(train, test) counts of FedBN's split and of the official ones."""
    originals: tuple[RemoteFile, ...]
    """The training split's files, then as many for the test split."""
    read_split: Callable[..., Samples]

    def sources(self) -> list[Source]:
        return [Source((FEDBN_ARCHIVE,), self._from_archive), Source(self.originals, self._resplit)]

    def _from_archive(self, paths: list[Path]) -> Domain:
        with zipfile.ZipFile(paths[0]) as archive:
            folder = zipfile.Path(archive, f"{self.spellings[0]}/")
            return Domain(formats.read_fedbn(folder), DIGITS)

    def _resplit(self, paths: list[Path]) -> Domain:
        """FedBN's recipe: pool both official splits, split 80/20 by class, keep the head."""
        from sklearn.model_selection import StratifiedShuffleSplit

        half = len(paths) // 2
        pool = Samples.joined([self.read_split(*paths[:half]), self.read_split(*paths[half:])])
        splitter = StratifiedShuffleSplit(n_splits=1, test_size=0.2, random_state=0)
        train, test = next(splitter.split(pool.labels, pool.labels))
        return Domain({"train": pool[train[:TRAIN_SIZE]], "test": pool[test]}, DIGITS)


def _files(checksums: dict[str, str], *mirrors: str) -> tuple[RemoteFile, ...]:
    return tuple(RemoteFile(name, checksum, mirrors) for name, checksum in checksums.items())


FEDBN_ARCHIVE = RemoteFile(
    "digit_dataset.zip",
    "sha256:6c006e41ce16404aab520895a5c510166453c8b58ed2e7eb7e23e133e1fa4221",
    (
        "https://huggingface.co/datasets/Jemary/FedBN_Dataset/resolve/"
        "0b6cd64d780662b683a373ddb23aa25d1d968cf8",
    ),
)

DOMAINS = {
    "MNIST": Published(
        spellings=("MNIST",),
        sides={28},
        sizes={(TRAIN_SIZE, 14_000), (60_000, 10_000)},
        originals=_files(
            {
                "train-images-idx3-ubyte.gz": "md5:f68b3c2dcbeaaa9fbdd348bbdeb94873",
                "train-labels-idx1-ubyte.gz": "md5:d53e105ee54ea40749a09fcbcd1e9432",
                "t10k-images-idx3-ubyte.gz": "md5:9fb629c4189551a2d022fa330f9573f3",
                "t10k-labels-idx1-ubyte.gz": "md5:ec29112dd5afa0611ce80d1b7f02629c",
            },
            "https://ossci-datasets.s3.amazonaws.com/mnist",
            "https://storage.googleapis.com/cvdf-datasets/mnist",
        ),
        read_split=formats.read_idx,
    ),
    "SVHN": Published(
        spellings=("SVHN",),
        sides={32},
        sizes={(TRAIN_SIZE, 19_858), (73_257, 26_032)},
        originals=_files(
            {
                "train_32x32.mat": "md5:e26dedcc434d2e4c54c9b2d4a06d8373",
                "test_32x32.mat": "md5:eb5a983be6a315427106f1b164d9cef3",
            },
            "http://ufldl.stanford.edu/housenumbers",
        ),
        read_split=formats.read_matlab,
    ),
    "USPS": Published(
        spellings=("USPS",),
        sides={16},
        sizes={(TRAIN_SIZE, 1_860), (7_291, 2_007)},
        originals=_files(
            {
                "usps.bz2": "md5:ec16c51db3855ca6c91edd34d0e9b197",
                "usps.t.bz2": "md5:8ea070ee2aca1ac39742fdd1ef5ed118",
            },
            "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass",
        ),
        read_split=formats.read_libsvm,
    ),
    "Synth": Published(
        spellings=("SynthDigits", "Synth", "Syn", "SynNumbers"),
        sides={32},
        sizes={(TRAIN_SIZE, 97_791), (479_400, 9_553)},
        originals=_files(
            {
                "synth_train.pt.gz": "md5:d0e99daf379597e57448a89fc37ae5cf",
                "synth_test.pt.gz": "md5:669d94c04d1c91552103e9aded0ee625",
            },
            "https://github.com/liyxi/synthetic-digits/releases/download/data",
        ),
        read_split=formats.read_tensor_pair,
    ),
    "MNIST-M": Published(
        spellings=("MNIST_M",),
        sides={28, 32},
        sizes={(TRAIN_SIZE, 14_000), (60_000, 10_000), (59_001, 9_001)},
        originals=_files(
            {
                "mnist_m_train.pt.tar.gz": "md5:191ed53db9933bd85cc9700558847391",
                "mnist_m_test.pt.tar.gz": "md5:e11cb4d7fff76d7ec588b1134907db59",
            },
            "https://github.com/liyxi/mnist-m/releases/download/data",
        ),
        read_split=formats.read_tensor_pair,
    ),
}
