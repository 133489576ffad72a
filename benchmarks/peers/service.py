"""FastAPI around a pickled scikit-learn pipeline, with textbayes's `/predict`: `MODEL PORT`."""

import pickle
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel


class Request(BaseModel):
    texts: list[str]


class Result(BaseModel):
    predicted: str
    confidence: float
    probabilities: dict[str, float]


class Response(BaseModel):
    results: list[Result]


def serve(model_file: str, port: str) -> None:
    model = pickle.loads(Path(model_file).read_bytes())
    classes = model.classes_.tolist()
    app = FastAPI()

    def result(row: list[float]) -> Result:
        shares = dict(zip(classes, row, strict=True))
        best = max(row)
        return Result(predicted=classes[row.index(best)], confidence=best, probabilities=shares)

    @app.get("/health")
    async def health() -> str:
        return "ok"

    @app.post("/predict")
    async def predict(request: Request) -> Response:  # async spares it a hop to another thread
        return Response(results=list(map(result, model.predict_proba(request.texts).tolist())))

    uvicorn.run(app, host="127.0.0.1", port=int(port), access_log=False)


if __name__ == "__main__":
    serve(*sys.argv[1:])
