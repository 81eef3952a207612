"""Tiny pretrained models for the tests, which download none."""

import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import (
    BertConfig,
    BertModel,
    LlamaConfig,
    LlamaForCausalLM,
    PreTrainedTokenizerFast,
    T5Config,
    T5ForConditionalGeneration,
)

SYNONYMS = {"negative": ["bad", "0"], "positive": ["good"]}
CHAT = "{% for m in messages %}user {{ m.content }}{% endfor %}{% if add_generation_prompt %} assistant{% endif %}"


def tokenizer_of(texts, **options):
    words = {word for text in texts for word in text.split()}
    words |= {"user", "assistant", *SYNONYMS, *(word for words in SYNONYMS.values() for word in words)}
    vocabulary = {word: number for number, word in enumerate(["[PAD]", "[UNK]", "[END]", *sorted(words)])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]", eos_token="[END]", **options)


def trained(folder, domains):
    """A T5 that answers with a text's class, or with a synonym of it."""
    texts = [text for domain in domains for text in domain.texts]
    labels = [label for domain in domains for label in domain.labels]
    tokenizer = tokenizer_of(texts, pad_token="[PAD]")
    shape = {"d_model": 16, "d_kv": 8, "d_ff": 8, "num_layers": 1, "num_heads": 2, "dropout_rate": 0.0}
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = T5ForConditionalGeneration(
            T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, eos_token_id=2, **shape)
        )
        optimizer = torch.optim.Adam(network.parameters(), lr=0.03)
        prompts = tokenizer([f"{text} is this or ?" for text in texts], padding=True, return_tensors="pt")
        answers = torch.tensor(tokenizer.convert_tokens_to_ids(labels))[:, None]
        for rows in torch.randint(len(texts), (120, 48)):
            optimizer.zero_grad()
            network(prompts.input_ids[rows], prompts.attention_mask[rows], labels=answers[rows]).loss.backward()
            optimizer.step()
    for label, synonyms in SYNONYMS.items():
        rows = network.lm_head.weight.data
        rows[tokenizer.convert_tokens_to_ids(synonyms)] = rows[tokenizer.convert_tokens_to_ids(label)].clone()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def untrained_chat_model(folder, texts):
    """A decoder with a chat template, no padding token and weights in 16 bits, as today's small models are."""
    tokenizer = tokenizer_of(texts, chat_template=CHAT)
    shape = {"hidden_size": 16, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    network = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.3, **shape))
    network.bfloat16().save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def counting_encoder(folder, has_pooler=True):
    """An encoder whose weights are the same with any version of the libraries. Its mean leaves out the prefix."""
    tokenizer = tokenizer_of(["great awful word1 word2"], pad_token="[PAD]", mask_token="[END]")
    shape = {"hidden_size": 8, "intermediate_size": 4, "num_hidden_layers": 1, "num_attention_heads": 2}
    network = BertModel(BertConfig(vocab_size=len(tokenizer), **shape), add_pooling_layer=has_pooler)
    for parameter in network.parameters():
        parameter.data = (torch.arange(parameter.numel()) ** 2 % 17 - 7).reshape(parameter.shape) / 16
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    encoder = SentenceTransformer(str(folder))
    encoder[1].include_prompt = False
    return encoder
