"""One run on several processes."""

import os
import signal
from functools import partial
from pathlib import Path

import pytest
import torch

from benchmark.federation import parallel
from benchmark.federation.examples import Examples
from benchmark.federation.parallel import WorkerPool
from made_up import timeless

pytestmark = pytest.mark.skipif(not parallel.can_fork(), reason="these tasks need a fork")
HOME = os.getpid()


@pytest.fixture
def two():
    (pool := WorkerPool()).start(2, [], None)
    yield pool
    pool.stop()


def where(place):
    return place, os.getpid()


def fails_from(first, place):
    if place >= first:
        raise ValueError(place)


def kills_a_worker(place):
    if os.getpid() != HOME:
        os.kill(os.getpid(), signal.SIGKILL)
    return place


def tasks(function, count):
    return [partial(function, k) for k in range(count)], [1] * count


def test_results_keep_their_order_and_the_work_is_split_by_cost(two):
    places, owners = zip(*two.map(tasks(where, 4)[0], [9, 1, 1, 1]), strict=True)
    assert places == (0, 1, 2, 3) and owners[0] != HOME and set(owners[1:]) == {HOME}


def test_only_a_few_tasks_exist_at_a_time_and_an_abandoned_map_does_no_harm(two):
    made = []
    next(two.map((made.append(task) or task for task in tasks(where, 99)[0]), [1] * 99))
    assert len(made) == 2 * parallel.AHEAD
    assert [k for k, _ in two.map(*tasks(where, 3))] == [0, 1, 2]


@pytest.mark.parametrize("first", [2, 3])
def test_the_first_fault_in_order_is_raised_with_its_traceback(two, first):
    with pytest.raises(ValueError, match=str(first)) as caught:
        list(two.map(*tasks(partial(fails_from, first), 8)))
    assert caught.traceback[-1].name == "fails_from"


def test_tensors_keep_their_values_and_strides_between_processes(two):
    images = torch.randn(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    sent = [images, images[1:, :, ::2].mT, images.bfloat16(), images > 0, images[:0]]
    sent += [torch.tensor(7), torch.ones(3).expand(2, 3), torch.ones(2, requires_grad=True)]
    [(back, owner)] = two.map([partial(where, sent)], [1])
    assert owner != HOME and back[-1].requires_grad
    torch.testing.assert_close(back, sent, rtol=0, atol=0, check_stride=True)


def test_a_message_too_large_for_its_slot_and_two_maps_at_once_arrive_whole(monkeypatch):
    monkeypatch.setattr(parallel, "SLOT_BYTES", 4096)
    (pool := WorkerPool()).start(2, [], None)
    sent = [torch.randn(size) for size in [10, 10, 5000, 5000] * 5]
    first, second = (pool.map([partial(where, s * t) for t in sent], [1] * 20) for s in (1, -1))
    back = [(a - b) / 2 for (a, _), (b, _) in zip(first, second, strict=True)]
    pool.stop()
    torch.testing.assert_close(back, sent, rtol=0, atol=0)


def test_a_killed_workers_work_is_done_here(two):
    assert list(two.map(*tasks(kills_a_worker, 20))) == list(range(20))


@pytest.mark.parametrize("forks", [True, False])
@pytest.mark.slow
def test_a_record_is_the_same_on_one_process_and_on_two(fedshift, shapes, monkeypatch, forks):
    monkeypatch.setattr(parallel, "can_fork", lambda: forks)
    Path("who.py").write_text(
        "import os\nfrom pathlib import Path\nfrom fedshift import Client, Method\n"
        "class Who(Client):\n"
        "    def on_train_end(self): Path(f'{os.getpid()}.pid').touch()\n"
        "WHO = Method(name='who', client=Who, personal=lambda network, _: ['head.bias'])\n"
    )
    words = "run --method who.py --budget smoke --clients 4 --force --json --dataset"
    one, two = (fedshift(words, shapes, "--jobs", jobs).json for jobs in (1, 2))
    assert timeless(one) == timeless(two) and one["status"] == "done"
    assert len(list(Path().glob("*.pid"))) == 2


@pytest.mark.slow
def test_features_are_the_same_on_two_processes_and_no_image_is_sent(
    fedshift, digit_root, monkeypatch
):
    monkeypatch.setattr(Examples, "__reduce_ex__", lambda *_: pytest.fail("images were sent"))
    words = "run --method fedavg --budget smoke --protocol lodo --target svhn --backbone cnn"
    given = "--set", "snapshots=1", "--force", "--json", "--dataset", digit_root / "digit"
    one, two = (fedshift(words, *given, "--jobs", jobs).json for jobs in (1, 2))
    assert timeless(one) == timeless(two)
    assert one["domain_distance"] > 0 and one["diagnostics"]["tsne"][-1]


def test_shards_make_each_run_once_whichever_way_they_count(fedshift, shapes):
    words = "table fedpte-1 --budget smoke --methods fedavg,fedopt,fpl --jobs 1 --json --dataset"

    def ids(*more):
        return [run["id"] for run in fedshift(words, shapes, *more).json["runs"]]

    first = ids("--shard", "1/2")
    assert len(first) == len(list(Path("runs/records").iterdir())) == 2
    assert sorted(first + ids("--shard", "2/2")) == sorted(ids("--dry-run"))
    assert ids("--shard", "0/2", "--dry-run") == ids("--shard", "2/2", "--dry-run")
    for bad in ("3/2", "1", "1/0", "a/b"):
        assert "--shard takes I/N" in fedshift(words, shapes, "--shard", bad).err
