from studio.runtimes.export_result import Prepared
from tests.support.machine import put


def site_of(folder, files, **more):
    """An export's files, with no game behind them."""
    for path, text in files.items():
        put(folder / path, text)
    size = sum((folder / path).stat().st_size for path in files)
    return Prepared(folder, tuple(sorted(files)), size, (), (), (), (), None, None, (), **more)
