"""Tests for `pytest --gpuleak`. One whose docstring is a pattern must fail with that text, and any other must pass."""
import collections
import functools
import os
import threading
import unittest

import pytest
import torch
from torch.utils.checkpoint import checkpoint

import gpuleak
from common import DEVICE
from models import Net, batch, llama, tokens

KEPT = []
BY_NAME = {}
TABLES = {}
RECENT = collections.deque()
LOCAL = threading.local()
last = None
lazy_model = None
on_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def ones(size=1024):
    return torch.ones(size, device=DEVICE)


@pytest.fixture(scope="session")
def model():
    return Net().to(DEVICE)


@pytest.fixture(scope="session")
def optimiser(model):
    return torch.optim.AdamW(model.parameters())


@pytest.fixture
def data():
    return batch()


@pytest.fixture
def leaky_data():
    yield batch()
    BY_NAME["torn down"] = ones()


def test_first_product_makes_a_workspace(data):
    assert (data[0] @ data[0].T).shape == (256, 256)


def test_gradients_and_state_stay_in_wider_fixtures(model, optimiser, data):
    model(data[0]).sum().backward()
    optimiser.step()
    assert model.fc1.weight.grad is not None


def test_list():
    r"""1 tensor \(4.0 KiB\).*held by KEPT \(a list of 1\) in leftovers.py.*1 of float32\[1024\]"""
    KEPT.append(ones())


def test_list_that_is_emptied():
    KEPT.append(ones())
    KEPT.pop()


def test_global():
    r"""held by last in leftovers.py"""
    global last
    last = ones()[10:20]


def test_function_fixture(leaky_data):
    r"""held by BY_NAME \(a dict of 1\) in leftovers.py"""


def test_graph(model, data):
    r"""held by RECENT \(a deque of 1\) in leftovers.py, through its tensors' autograd graphs.*detach"""
    RECENT.append(model(data[0]).sum())


def test_graph_with_hooks_that_must_not_run(model, data):
    r"""held by KEPT .*autograd graphs"""
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: tensor.detach(), lambda _: os._exit(9)):
        KEPT.append(checkpoint(model, data[0] * 2, use_reentrant=False).sin().sum())


def test_custom_function():
    r"""3 tensors.*held by KEPT .*autograd graphs"""
    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            context.save_for_backward(ones(4096))
            context.other = ones(4096)
            return x * 2

    KEPT.append(Scale.apply(WEIGHT))


WEIGHT = ones().requires_grad_()


def test_thread_local():
    r"""held by LOCAL.scratch in"""
    LOCAL.scratch = ones()


def test_closure():
    r"""held by KEPT \(a list of \d+\) in leftovers.py, as KEPT\[\d+\].<closure>.scratch"""
    scratch = ones()
    KEPT.append(lambda: scratch)


def test_whole_model():
    r"""8 tensors.*held by last \(a Net\) in leftovers.py"""
    global last
    last = Net().to(DEVICE)


def test_kept_exception():
    r"""held by KEPT .* a ValueError: scratch in reject\(\).*str\(error\)"""
    def reject():
        scratch = ones()
        raise ValueError(len(scratch))

    with pytest.raises(ValueError) as raised:
        reject()
    KEPT.append(raised.value)


def test_exception_that_is_dropped():
    scratch = ones()
    with pytest.raises(ValueError) as raised:
        raise ValueError(len(scratch))
    assert raised.value.args == (1024,)


def test_cycle_that_the_collector_frees():
    cycle = [ones()]
    cycle.append(cycle)


@functools.lru_cache(maxsize=None)
def mask(size):
    return ones(size)


def table(size):
    if size not in TABLES:
        TABLES[size] = ones(size)
    return TABLES[size]


def get_model():
    global lazy_model
    if lazy_model is None:
        lazy_model = Net().to(DEVICE)
    return lazy_model


def remember(size):
    TABLES[size] = ones(size)


def test_caches_that_fill_on_first_use():
    assert len(mask(8)) == len(table(8)) and get_model()


def test_table_that_is_no_cache():
    r"""held by TABLES \(a dict of \d\) in leftovers.py"""
    remember(16)


@pytest.mark.gpuleak_allow("it fills a table")
def test_allowed():
    KEPT.append(ones())


@pytest.mark.gpuleak_limit("1MiB")
def test_within_its_limit():
    KEPT.append(ones())


@pytest.mark.gpuleak_limit(1024)
def test_over_its_limit():
    r"""4.0 KiB.*held by KEPT"""
    KEPT.append(ones())


def test_kept_on_purpose():
    KEPT.append({"model": Net().to(DEVICE)})
    assert gpuleak.keep(KEPT[-1]) == 8
    with gpuleak.keep():
        KEPT.append(ones())


def test_sparse_and_empty_tensors():
    r"""3 tensors.*held by KEPT"""
    KEPT.append([torch.eye(4, device=DEVICE).to_sparse(), ones(0), torch.ones(4, device="meta"), ones()])


def test_subclass_and_mode_hear_nothing():
    r"""held by KEPT"""
    class Watched(torch.Tensor):
        @classmethod
        def __torch_function__(cls, *_, **__):
            os._exit(9)

    KEPT.append(ones().as_subclass(Watched))


def test_storage():
    r"""held by KEPT .*1 of raw memory"""
    KEPT.append(ones().untyped_storage())


def test_hook():
    r"""held by WEIGHT._backward_hooks"""
    scratch = ones()
    WEIGHT.register_hook(lambda gradient: gradient * scratch)


def test_gradient_of_an_older_tensor():
    WEIGHT.sum().backward()


def log(name, value):
    if name not in BY_NAME:
        BY_NAME[name] = []
    BY_NAME[name].append(value * 2)


def test_log_that_only_looks_like_a_cache():
    r"""held by BY_NAME\['loss'\] \(a list of 1\)"""
    log("loss", ones())


class TestWithSetUp:
    @classmethod
    def setup_class(cls):
        cls.model = Net().to(DEVICE)
        cls.optimiser = torch.optim.AdamW(cls.model.parameters())

    def test_trains(self, data):
        self.model(data[0]).sum().backward()
        self.optimiser.step()


class TestUnittest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.shared = ones()

    def setUp(self):
        self.own = ones()

    def test_first(self):
        self.assertEqual(len(self.own), len(self.shared))

    def test_second(self):
        self.assertEqual(len(self.own), len(self.shared))


@on_gpu
def test_pinned():
    r"""pinned tensor.*held by KEPT"""
    KEPT.append(torch.ones(1024).pin_memory())


@on_gpu
def test_libraries_first_use():
    image = torch.randn(4, 3, 32, 32, device=DEVICE)
    torch.nn.Conv2d(3, 8, 3).to(DEVICE)(image).sum().backward()
    assert torch.fft.fft2(image).shape == image.shape and torch.linalg.inv(torch.eye(8, device=DEVICE)).trace() == 8
    with torch.cuda.stream(torch.cuda.Stream()):
        assert (image[0, 0] @ image[0, 0]).shape == (32, 32)


@on_gpu
def test_captured_graph():
    x, graph = ones(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x * 2
    graph.replay()
    assert y.sum() == 2048


@on_gpu
def test_transformers_generates():
    assert llama(2).generate(tokens((1, 8)), max_new_tokens=4).shape == (1, 12)


@on_gpu
def test_transformers():
    r"""held by KEPT .*transformers/models/llama/modeling_llama.py:\d+"""
    KEPT.append(llama(2)(tokens()))


@on_gpu
def test_cupy_computes():
    cupy = pytest.importorskip("cupy")
    x = cupy.random.rand(64, 64)
    assert cupy.fft.fft2(x @ x).shape == (64, 64)


@on_gpu
def test_cupy():
    r"""held by KEPT .*1 of float32\[32, 32\]"""
    KEPT.append(pytest.importorskip("cupy").ones((32, 32), "float32"))


@on_gpu
def test_jax_computes():
    jax = pytest.importorskip("jax")
    x = jax.random.normal(jax.random.key(0), (64, 64))
    assert float(jax.jit(lambda x: jax.numpy.tanh(x @ x).sum())(x)) < 64 * 64


@on_gpu
def test_jax():
    r"""held by KEPT .*1 of float32\[32, 32\]"""
    KEPT.append(pytest.importorskip("jax").numpy.ones((32, 32)) * 2)
