"""A pandas and scikit-learn script: `train CSV MODEL` or `predict MODEL CSV OUT`."""

import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline


def train(file: str, model_file: str) -> None:
    table = pd.read_csv(file)
    model = make_pipeline(CountVectorizer(), MultinomialNB()).fit(table["text"], table["label"])
    Path(model_file).write_bytes(pickle.dumps(model))


def predict(model_file: str, file: str, out: str) -> None:
    model, table = pickle.loads(Path(model_file).read_bytes()), pd.read_csv(file)
    probabilities = model.predict_proba(table["text"])
    table["predicted"] = model.classes_[probabilities.argmax(axis=1)]
    table["confidence"] = probabilities.max(axis=1)
    table.to_csv(out, index=False)


if __name__ == "__main__":
    _, command, *arguments = sys.argv
    if command == "train":
        train(*arguments)
    else:
        predict(*arguments)
