"""Installs conda-forge's newest Python into the folder given."""

import asyncio
import sys

import rattler


async def install(folder):
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["python"], virtual_packages=system)
    await rattler.install(records, folder, show_progress=False)


asyncio.run(install(sys.argv[1]))
