"""The labelling page, served from this process so that each test can have a project of its own."""

import threading
from contextlib import ExitStack

import polars as pl
import pytest
import uvicorn
from support import sample_reviews

from keysift.apps.label.routes import LabelRoutes
from keysift.apps.label.workspace import Workspace
from keysift.apps.server.running import listen


@pytest.fixture
def reviews(tmp_path):
    path = tmp_path / "reviews.csv"
    pl.DataFrame({"text": sample_reviews()[0]}).write_csv(path)
    return path


@pytest.fixture
def open_page(visit, tmp_path):
    """Opens the page on a data file. The choices are those of `Project.of_file`."""
    with ExitStack() as stack:

        def serve(data, **choices):
            workspace = Workspace(
                data, tmp_path / "answers", choices={"vectors": "none", "threads": 1} | choices
            )
            stack.callback(workspace.close)
            listener = stack.enter_context(listen("127.0.0.1", 0))
            app = LabelRoutes(workspace, "token").app()
            server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
            thread = threading.Thread(target=server.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(vars(server).update, should_exit=True, force_exit=True)
            link = f"http://127.0.0.1:{listener.getsockname()[1]}/?project=test"
            return visit(link, viewport={"width": 1366, "height": 640})

        yield serve
