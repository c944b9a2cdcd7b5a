"""The variational information bottleneck: a head that passes on only what predicts the state."""

import torch
from torch import Tensor, nn
from torch.nn import functional

BETA = 0.1


class VibHead(nn.Module):
    def __init__(self, features: int, hidden: int = 96, latent: int = 32) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Linear(features, hidden), nn.ReLU(), nn.Linear(hidden, 2 * latent)
        )
        self.classifier = nn.Linear(latent, 1)
        self.latent = latent

    def forward(self, features: Tensor) -> Tensor:
        """The logit of "occupied", from the latent's mean."""
        logits: Tensor = self.classifier(self.encoder(features)[:, : self.latent])
        return logits[:, 0]

    def loss(self, features: Tensor, targets: Tensor, beta: float = BETA) -> tuple[Tensor, Tensor]:
        """Cross-entropy of a sampled latent plus β times its divergence; also the logits."""
        mean, spread = self.encoder(features).chunk(2, dim=1)
        deviation = functional.softplus(spread - 1) + 1e-4
        logits = self.classifier(mean + deviation * torch.randn_like(mean))[:, 0]
        entropy = functional.binary_cross_entropy_with_logits(logits, targets)
        return entropy + beta * divergence_from_prior(mean, deviation), logits


def divergence_from_prior(mean: Tensor, deviation: Tensor) -> Tensor:
    """KL(N(mean, deviation²) ‖ N(0, 1)), averaged over batch and dimensions."""
    return (0.5 * (mean**2 + deviation**2 - 1) - deviation.log()).mean()
