"""Giving documents and folders their nodes, inside the transaction of the write that changes them."""
