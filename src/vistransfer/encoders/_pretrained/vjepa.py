from vistransfer.encoders._pretrained.network import HubFile
CHECKPOINT = HubFile("facebook/vjepa2-vitl-fpc16-256-ssv2","model.safetensors","35aeab96e8513d9cc60ee08c1642dd121c86452c926ce3599b3317896a320396")
