"""Ends TLS on loopback until its input closes. Prints its port, and reads the port behind it."""

import asyncio
import contextlib
import ssl
import subprocess
import sys
import tempfile


def self_signed():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1"
        files = ["-keyout", f"{folder}/key", "-out", f"{folder}/certificate"]
        subprocess.run(command.split() + files, check=True, capture_output=True)
        context.load_cert_chain(f"{folder}/certificate", f"{folder}/key")
    return context


async def copy(reader, writer):
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()


async def main():
    port = asyncio.create_task(asyncio.to_thread(sys.stdin.readline))

    async def forward(reader, writer):
        answers, requests = await asyncio.open_connection("127.0.0.1", int(await port))
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.gather(copy(reader, requests), copy(answers, writer))

    server = await asyncio.start_server(forward, "127.0.0.1", 0, ssl=self_signed())
    print(server.sockets[0].getsockname()[1])
    await port
    await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
