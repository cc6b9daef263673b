"""The UniRVQA model: one Q-Former and T5 that retrieves, answers and reflects."""
