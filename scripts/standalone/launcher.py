"""The program in the standalone folder: `cognorm`, which opens the app if given no command."""

import multiprocessing
import os
import shutil
import sys
import webbrowser


def spare_the_browser() -> None:
    """On Linux, the folder's own libraries come first on the path, and can break a browser."""
    libraries = os.environ.get("LD_LIBRARY_PATH_ORIG", "")
    opener = webbrowser.BackgroundBrowser(["env", f"LD_LIBRARY_PATH={libraries}", "xdg-open", "%s"])
    webbrowser.register("desktop", None, opener, preferred=True)


def keep_the_font_list() -> None:
    """PyInstaller gives each process a new folder for it, which a stopped worker leaves behind."""
    shutil.rmtree(os.environ.pop("MPLCONFIGDIR"))


if __name__ == "__main__":
    keep_the_font_list()
    multiprocessing.freeze_support()  # worker processes start as this program too

    from cognorm.cli import main

    if sys.platform == "linux":
        spare_the_browser()
    if len(sys.argv) == 1:
        sys.argv.append("app")
    main()
