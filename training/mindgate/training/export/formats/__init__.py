"""All that the exporter knows about what earlier releases stored.

A site's older weights run whole inside today's model, on the encoder that they were trained on.
They give the estimates as before, and today's reader gives the flags.

| Format | Text weights read       | A crisis head reads | A repository keeps   |
| 1      | BERT                    | BERT                | only the TorchScript |
| 2      | their own reader's copy | that time's reader  | the weights too      |

`stored` says what a site has, and needs no PyTorch. `networks` builds it.
"""
