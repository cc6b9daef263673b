"""Starts the compression head as a matcher of words."""

import torch
from torch import Tensor, nn

# Added to the covariance within tokens, as a share of its mean variance.
SHRINKAGE = 0.1
# The size of the first layer's weights. The output is normalised, so this only sets how fast they learn.
WEIGHT_SIZE = 0.05


@torch.no_grad()
def start_head(head: nn.Sequential, states: Tensor, tokens: Tensor) -> None:
    """Fit the head to a sample of the encoder's output states, and the token that each stands for.

    Random weights would keep little of which word a state is. Linear discriminant analysis finds the
    directions in which tokens differ most, against how much one token varies with its context. The head
    starts as that linear map, since relu(x) - relu(-x) = x. Its other hidden units start without effect.
    """
    first, last = head[0], head[2]
    states, kept = states.double().cpu(), min(last.out_features, first.out_features // 2)
    _, token, counts = tokens.unique(return_inverse=True, return_counts=True)
    means = states.new_zeros(len(counts), states.shape[1]).index_add(0, token, states) / counts[:, None]
    centre = means.mean(0)
    within = (states - means[token]).T.cov(correction=0)
    within += SHRINKAGE * states.var(0).mean() * torch.eye(len(within))
    whiten = torch.linalg.inv(torch.linalg.cholesky(within))
    variances, directions = torch.linalg.eigh(((means - centre) @ whiten.T).T.cov(correction=0))
    projection = (directions[:, -kept:] / variances[-kept:].clamp(min=1e-3).sqrt()).T @ whiten
    projection *= WEIGHT_SIZE / projection.square().mean().sqrt()

    first.weight[: 2 * kept] = torch.cat([projection, -projection])
    first.bias.copy_(-first.weight.double().cpu() @ centre)
    mixing = nn.init.orthogonal_(torch.empty(last.out_features, kept))
    last.weight.zero_()[:, : 2 * kept] = torch.cat([mixing, -mixing], 1)
    last.bias.zero_()
