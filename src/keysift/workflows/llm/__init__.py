"""Ask an LLM, at any address that speaks OpenAI's chat API."""
