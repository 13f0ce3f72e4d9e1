"""The official Python client, driven line by line: each line in is a tool call, and each line out its result."""
import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def main(target):
    if "url" in target:
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {target['token']}"}, timeout=120, trust_env=False)
        server = streamable_http_client(target["url"], http_client=http)
    else:
        server = StdioServerParameters(**target)
    async with Client(server) as client:
        print(json.dumps([tool.name for tool in (await client.list_tools()).tools]), flush=True)
        while line := await asyncio.to_thread(sys.stdin.readline):
            result = await client.call_tool(**json.loads(line))
            print(json.dumps(result.model_dump(mode="json", by_alias=True)), flush=True)


asyncio.run(main(json.loads(sys.stdin.readline())))
