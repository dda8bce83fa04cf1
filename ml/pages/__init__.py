"""What an annotator's page is made of: blocks, which are shown, and questions, which are asked."""
