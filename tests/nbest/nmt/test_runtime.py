import torch

from nbest.nmt.runtime import computing, linear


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
