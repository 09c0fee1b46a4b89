// As much of protobuf's wire format as `cursor-driver.js` needs.

/** The values of one field of a message. */
exports.repeated = (message, number) => {
  const values = [];
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = message[at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
  const bytes = (length) => {
    at += length;
    return message.subarray(at - length, at);
  };
  const readers = { 0: varint, 1: () => bytes(8), 2: () => bytes(varint()), 5: () => bytes(4) };
  while (message && at < message.length) {
    const tag = varint();
    const value = readers[tag & 7]();
    if (tag >> 3 === number) values.push(value);
  }
  return values;
};

/** The first value at a path of field numbers. */
exports.field = (message, ...path) =>
  path.reduce((outer, number) => exports.repeated(outer, number)[0], message);

exports.text = (message, number) => exports.field(message, number)?.toString();

const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >> 7)]);

/** An encoded field that holds a number. */
exports.integer = (number, value) => Buffer.from([...varint(number << 3), ...varint(value)]);

/** An encoded field that holds a text, or other fields. */
exports.nested = (number, ...parts) => {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const head = [...varint((number << 3) | 2), ...varint(content.length)];
  return Buffer.concat([Buffer.from(head), content]);
};
