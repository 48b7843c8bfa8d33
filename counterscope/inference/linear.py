"""A faster matrix product for the few rows of a decoding step on an x86 CPU."""

import torch

# MKL takes longer over 12 rows of x·Wᵀ than over 16. Within this range, W·xᵀ is faster.
FEW_ROWS = range(7, 65)


class FewRowsLinear(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if input.numel() // self.in_features not in FEW_ROWS:
            return super().forward(input)
        product = (self.weight @ input.reshape(-1, self.in_features).T).T.contiguous()
        if self.bias is not None:
            product += self.bias
        return product.view(*input.shape[:-1], self.out_features)


def tune_for_decoding(model: torch.nn.Module) -> None:
    if not torch.backends.mkl.is_available():
        return
    for module in model.modules():
        if type(module) is torch.nn.Linear and module.weight.is_cpu and module.weight.dtype == torch.float32:
            module.__class__ = FewRowsLinear
