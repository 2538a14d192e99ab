"""Fed-DIP: a shared and a private adapter on CLIP, told apart by distillation."""
