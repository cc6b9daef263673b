from unirvqa_trainer.cli import main

main()
