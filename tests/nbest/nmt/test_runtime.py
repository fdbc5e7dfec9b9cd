import os

import pytest
import torch

from nbest.nmt.devices import computing, has_fast_bfloat16, linear


def test_the_fast_linear_layer_equals_the_plain_one():
    with torch.inference_mode():
        generator = torch.Generator().manual_seed(0)
        inputs, weight, bias = (torch.randn(shape, generator=generator) for shape in [(70, 3, 50), (9, 50), (9,)])
        inputs = inputs.transpose(0, 1)
        torch.testing.assert_close(linear(inputs, weight, bias), inputs @ weight.T + bias)


def test_the_thread_count_is_put_back():
    with computing(3):
        assert torch.get_num_threads() == 3
    assert torch.get_num_threads() == 1


def test_onednns_cache_is_raised_only_while_computing_and_the_users_setting_wins(monkeypatch):
    monkeypatch.delenv("LRU_CACHE_CAPACITY", raising=False)
    monkeypatch.setenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "7")
    with computing(None):
        assert (os.environ["LRU_CACHE_CAPACITY"], os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"]) == ("8192", "7")
    assert ("LRU_CACHE_CAPACITY" in os.environ, os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"]) == (False, "7")


@pytest.mark.skipif(not hasattr(torch.cpu, "get_capabilities"), reason="an older PyTorch")
def test_bfloat16_is_found_where_pytorch_finds_it():
    assert has_fast_bfloat16(torch.device("cpu")) == torch.cpu.get_capabilities().get("avx512_bf16", False)


@pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="an older PyTorch")
@pytest.mark.parametrize("precision", ["ieee", "tf32"])
def test_a_callers_float32_precision_is_accepted_and_put_back(precision):
    with torch.backends.flags(fp32_precision=precision):
        before = torch.backends.cudnn.rnn.fp32_precision
        with computing(None):
            assert torch.backends.cudnn.rnn.fp32_precision == "ieee"
        assert torch.backends.cudnn.rnn.fp32_precision == before
