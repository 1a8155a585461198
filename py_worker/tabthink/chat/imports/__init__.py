"""From a file of chats, ours or another program's, to conversations. Refusals have the code `bad_import`."""
