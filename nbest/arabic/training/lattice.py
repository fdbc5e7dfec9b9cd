"""Forward-backward over the readings of a text, for training the ranker."""

import numpy as np

from nbest.compute.kernels import kernel


@kernel
def path_expectations(
    offsets: np.ndarray, nodes: np.ndarray, edges: np.ndarray, node_shares: np.ndarray, edge_shares: np.ndarray
) -> float:
    """The log of the total weight of all paths; fills in the share of it that passes each node and each edge.

    Column c holds nodes offsets[c]:offsets[c + 1]. `nodes` and `edges` are weights, not logs. Edges are in the
    order of column, then right node, then left node.
    """
    forward, backward = nodes.copy(), np.zeros(len(nodes))
    scales = np.zeros(len(offsets) - 1)
    edge, log_total = 0, 0.0
    for column in range(len(scales)):
        for right in range(offsets[column], offsets[column + 1]):
            if column > 0:
                incoming = 0.0
                for left in range(offsets[column - 1], offsets[column]):
                    incoming += forward[left] * edges[edge]
                    edge += 1
                forward[right] *= incoming
            scales[column] += forward[right]
        for right in range(offsets[column], offsets[column + 1]):
            forward[right] /= scales[column]
        log_total += np.log(scales[column])
    for column in range(len(scales) - 1, -1, -1):
        for right in range(offsets[column + 1] - 1, offsets[column] - 1, -1):
            if column == len(scales) - 1:
                backward[right] = 1.0
            node_shares[right] = forward[right] * backward[right]
            if column > 0:
                onward = nodes[right] * backward[right] / scales[column]
                for left in range(offsets[column] - 1, offsets[column - 1] - 1, -1):
                    edge -= 1
                    backward[left] += edges[edge] * onward
                    edge_shares[edge] = forward[left] * edges[edge] * onward
    return log_total
