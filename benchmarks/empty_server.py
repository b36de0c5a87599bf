"""The most that FastAPI allows: an endpoint that takes keysift's body, and does nothing with it."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Body(BaseModel):
    texts: list[str]


@app.post("/predict")
async def predict(body: Body) -> dict[str, int]:
    return {}
