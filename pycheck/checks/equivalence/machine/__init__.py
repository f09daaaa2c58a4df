"""The state of one wave as terms: registers, memory, the stack frame, and what it has done."""
