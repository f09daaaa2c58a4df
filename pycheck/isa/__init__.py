"""What the hardware does: targets, registers and opcodes."""
