"""The protocols dirichlet and natural."""

import numpy as np
import pytest

from benchmark.config import RunConfig
from benchmark.protocols import find_protocol
from benchmark.protocols.client_splits import corruption_of, with_corruptions
from data_modules.catalog import open_dataset
from data_modules.errors import InputError
from toys import dealt_rows

LABELS = np.arange(15_000) % 10


def split(clients, alpha, least=2, labels=LABELS, seed=0):
    return dealt_rows("dirichlet", labels, clients, seed, alpha=alpha, min_client_samples=least)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Each image is its own number. Writer 'w9' has no test sample."""
    folder = tmp_path_factory.mktemp("numbered")
    for name, numbers, writers in (("train", np.arange(900), 10), ("test", 900 + np.arange(99), 9)):
        images = np.full((len(numbers), 16, 16), 100, np.uint8)
        images[:, 0, 0], images[:, 0, 1] = divmod(numbers, 100)
        owners = [f"w{number % writers}" for number in numbers]
        np.savez(folder / name, images=images, labels=numbers % 7, writers=owners)
    data = open_dataset(str(folder))
    data.setup()
    return data


def config(protocol, **settings):
    given = RunConfig(method="fedavg", dataset="numbered", protocol=protocol, **settings)
    return find_protocol(protocol).resolve(given)


def partition(data, protocol="dirichlet", **settings):
    return find_protocol(protocol).partition(data, config(protocol, **settings))


def numbers(samples):
    return (samples.images[:, 0, :2, 0].astype(int) @ [100, 1]).tolist()


@pytest.mark.parametrize("alpha", [1e-6, 0.01, 0.5, 1e6])
@pytest.mark.parametrize("clients", [1, 7, 1000, 7500])
def test_a_split_loses_and_repeats_no_sample(clients, alpha):
    held, _ = split(clients, alpha)
    assert len(held) == clients and min(map(len, held)) >= 2
    assert np.array_equal(np.sort(np.concatenate(held)), np.arange(len(LABELS)))


def test_a_smaller_alpha_is_more_skewed_even_after_the_top_up():
    def commonest_share(alpha):
        held, _ = split(100, alpha, least=15)
        return np.mean([np.bincount(LABELS[rows]).max() / len(rows) for rows in held])

    extreme, strong, mild, none = map(commonest_share, (0.01, 0.1, 0.5, 1000))
    assert extreme > 0.9 > strong > 0.6 > mild > 0.3 > 0.13 > none


def test_it_says_what_it_did_about_small_clients():
    _, [note] = split(3, 1e-6, least=10, labels=np.zeros(100, int))
    assert note.startswith("2 of 3 clients were dealt fewer than 10 samples, and got 20 in all")
    assert split(3, 100)[1] == []


def test_an_impossible_split_is_refused_with_the_numbers():
    with pytest.raises(InputError, match=r"8,000 clients .* need 16,000, .* 15,000.* most 7,500"):
        split(8000, 0.5)


def test_fixed_validation_is_tested_on_by_no_seed_partition_or_limit(data):
    changes = [{}, {"alpha": 0.05}, {"clients": 300}, {"validation_share": 0.7}]
    changes += [{"train_samples": 200, "test_samples": 7}, {"hold_out_validation": False}]

    def shared(**settings):
        made = [
            partition(data, **{"clients": 5, "seed": seed} | settings | change)
            for seed, change in enumerate(changes)
        ]
        targets = [target for each in made for target in each.targets.values()]
        validated = {number for target in targets for number in numbers(target.validation)}
        return validated & {number for target in targets for number in numbers(target.test)}

    assert shared() and not shared(fixed_validation=True)


def test_fixed_validation_keeps_the_sizes_and_tests_on_every_class(data):
    usual, fixed = (partition(data, clients=5, fixed_validation=value) for value in (None, True))
    for name, target in usual.targets.items():
        assert len(fixed.clients[name]) == len(usual.clients[name])
        assert len(fixed.targets[name].test) == len(target.test)
        assert len(fixed.targets[name].validation) == len(target.validation)
    labels = np.concatenate([target.test.labels for target in fixed.targets.values()])
    assert np.bincount(labels, minlength=7).min() > len(labels) / 14


def test_each_sample_is_in_one_split_of_one_client(data):
    dealt = partition(data, clients=5, alpha=5)
    held = [numbers(samples) for samples in dealt.clients.values()]
    tests, checks = (
        [numbers(getattr(t, s)) for t in dealt.targets.values()] for s in ("test", "validation")
    )
    assert sorted(number for part in held + tests + checks for number in part) == list(range(999))
    for train, test, check in zip(held, tests, checks, strict=True):
        assert len(test) / (len(train) + len(test) + len(check)) == pytest.approx(0.2, abs=0.01)


def test_the_seed_keys_the_partition(data):
    first, again, other = (partition(data, clients=5, seed=seed).clients["0"] for seed in (0, 0, 1))
    assert numbers(first) == numbers(again) != numbers(other)


def test_a_fraction_thins_the_training_data_alone(data):
    whole, half, quarter = (partition(data, clients=5, train_fraction=f) for f in (1, 0.5, 0.25))
    for name, samples in whole.clients.items():
        assert len(quarter.clients[name]) == len(samples) // 4
        assert set(numbers(quarter.clients[name])) < set(numbers(half.clients[name]))
        assert numbers(quarter.targets[name].test) == numbers(whole.targets[name].test)


def test_the_smallest_client_has_one_sample_to_train_on_and_one_to_be_scored_on(data):
    dealt = partition(data, clients=499, train_fraction=0.25)
    assert {len(samples) for samples in dealt.clients.values()} == {1}
    assert {len(target.test) for target in dealt.targets.values()} == {1}


def test_natural_gives_each_writer_their_own_samples(data):
    dealt = partition(data, "natural")
    assert list(dealt.clients) == [f"w{number}" for number in range(10)]
    assert {number % 10 for number in numbers(dealt.clients["w3"])} == {3}
    assert sorted(numbers(dealt.targets["w3"].test)) == list(range(903, 999, 9))
    assert "w9" not in dealt.targets and "not scored" in dealt.notes[0]


def test_natural_refuses_what_the_data_lacks(data, shapes):
    with pytest.raises(InputError, match="10 writers, too few for 11"):
        partition(data, "natural", clients=11)
    anonymous = open_dataset(str(shapes))
    anonymous.setup()
    with pytest.raises(InputError, match="needs an array 'writers'"):
        partition(anonymous, "natural")


def test_another_protocols_option_is_refused():
    with pytest.raises(InputError, match="global or dirichlet, not natural"):
        config("natural", alpha=0.1)


def test_the_first_half_of_the_clients_are_corrupted_in_every_split(data):
    clean = partition(data, clients=20, alpha=5)
    dealt = with_corruptions(clean, config("dirichlet", corruptions="ten"))
    for name, target in dealt.targets.items():
        before = clean.clients[name], clean.targets[name].test, clean.targets[name].validation
        after = dealt.clients[name], target.test, target.validation
        for old, new in zip(before, after, strict=True):
            assert np.array_equal(old.images, new.images) == (int(name) >= 10)
            assert np.array_equal(old.labels, new.labels)
    assert "substitute" in dealt.notes[-1]


@pytest.mark.parametrize(("rule", "pairs", "of_17"), [("ten", 10, (7, 3)), ("fifty", 50, (7, 2))])
def test_corruptions_and_severities_by_client(rule, pairs, of_17):
    found = [corruption_of(client, config("dirichlet", corruptions=rule)) for client in range(50)]
    assert (len(set(found)), found[17]) == (pairs, of_17)
