"""The networks of the four LSTM models. Each gives two logits a pair: irrelevant, relevant."""

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from reranker.models.networks.batches import Batch
from reranker.models.networks.pairings import Attention, Concat, DistanceAngle, WordByWord
from reranker.models.settings import Recurrent

_PAIRINGS = {
    "concat": Concat,
    "distance-angle": DistanceAngle,
    "attention": Attention,
    "word-by-word": WordByWord,
}


class LstmNetwork(nn.Module):
    def __init__(self, settings: Recurrent, table: Tensor) -> None:
        super().__init__()
        # Sparse, so that the cost of a step doesn't grow with the vocabulary.
        self.words = nn.Embedding(len(table), table.shape[1], _weight=table, sparse=True)
        self.lstms = nn.ModuleList(
            nn.LSTM(table.shape[1], settings.hidden, batch_first=True)
            for _ in range(1 if settings.shared else 2)
        )
        self.pairing = _PAIRINGS[settings.pairing](settings.hidden)
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(settings.hidden, 2)

    @property
    def attends(self) -> bool:
        return isinstance(self.pairing, Attention)

    def forward(self, batch: Batch) -> Tensor:
        pair = self.read_in_turn(batch)[0] if self.attends else self._read_apart(batch)
        logits: Tensor = self.output(self.dropout(pair))
        return logits

    def read_in_turn(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Read each candidate from the state that its query left. Gives pairs and attention."""
        queries, candidates = batch.queries, batch.candidates
        # Packing is slower, but nothing else gives the cell state at each query's last word.
        packed = pack_padded_sequence(
            self.words(queries.rows), queries.lengths.cpu(), batch_first=True, enforce_sorted=False
        )
        outputs, state = self.lstms[0](packed)
        y, _ = pad_packed_sequence(outputs, batch_first=True, total_length=queries.rows.shape[1])
        state = tuple(batch.per_pair(part, dim=1) for part in state)
        h, _ = self.lstms[-1](self.words(candidates.rows), state)
        y, y_padding = batch.per_pair(y), batch.per_pair(queries.is_padding)
        pair, attention = self.pairing(y, y_padding, h, candidates.is_padding, candidates.last(h))
        return pair, attention

    def _read_apart(self, batch: Batch) -> Tensor:
        first = batch.queries.last(self.lstms[0](self.words(batch.queries.rows))[0])
        second = batch.candidates.last(self.lstms[-1](self.words(batch.candidates.rows))[0])
        pair: Tensor = self.pairing(batch.per_pair(first), second)
        return pair
