// Prints the listing of what the Node and Wasm packages export, as the compiler sees it.

import { resolve } from "node:path";

import { API, ModifierFlags, SymbolFlags, TypeFlags, TypeFormatFlags } from "typescript/sync";

const ENTRIES = { node: "node/lib/index.ts", wasm: "wasm/lib/index.ts" };
const HIDDEN = ModifierFlags.Private | ModifierFlags.Protected;

const api = new API({ cwd: process.cwd() });
const program = api.createProgram(
  Object.values(ENTRIES).map((path) => resolve(path)),
  { strict: true, exactOptionalPropertyTypes: true, types: ["node"] },
);
const { checker } = program.getProject();
const listing = {};
/** The first name under which each symbol is exported. What both packages share is listed once. */
const subjects = new Map();

function note(subject, ...facts) {
  (listing[subject] ??= []).push(...facts);
}

const isOptional = (symbol) => Boolean(symbol.flags & SymbolFlags.Optional);

/** One text for each thing that a type may be, so that a union can grow without losing any. */
function alternatives(type, { expand = false } = {}) {
  const alias = type.getAliasSymbol();
  if (subjects.has(alias) && !expand) {
    return [alias.name];
  }
  if (type.isUnionType()) {
    return type.getTypes().flatMap((member) => alternatives(member));
  }
  const container = alias?.name ?? type.getSymbol()?.name;
  if (["Array", "ReadonlyArray", "Promise", "Record"].includes(container)) {
    const parameters = alias ? type.getAliasTypeArguments() : checker.getTypeArguments(type);
    return alternatives(parameters.at(-1)).map((item) => `${container}<${item}>`);
  }
  const [callback] = type.getCallSignatures();
  if (callback) {
    const parameters = callback.getParameters().map((it) => spell(checker.getTypeOfSymbol(it)));
    return [`(${parameters.join(", ")}) => ${spell(callback.getReturnType())}`];
  }
  return [spell(type)];
}

function spell(type) {
  return checker.typeToString(type, undefined, TypeFormatFlags.NoTruncation).replaceAll('"', "'");
}

function isPublic(member) {
  const declaration = member.valueDeclaration?.resolve();
  // What a class inherits from `Error` is not ours to keep.
  const isOurs = member.declarations.some((it) => !it.path.includes("node_modules"));
  const isHidden = member.name.includes("#") || declaration?.modifierFlags & HIDDEN;
  return isOurs && !isHidden;
}

/** The ids of the types that calls give back, however deep. */
const answers = new Set();

function markAsAnswer(type) {
  if (answers.has(type.id)) {
    return;
  }
  answers.add(type.id);
  if (type.isUnionType()) {
    type.getTypes().forEach(markAsAnswer);
  } else if (type.isObjectType()) {
    const members = type.getProperties().filter(isPublic);
    members.forEach((member) => markAsAnswer(checker.getTypeOfSymbol(member)));
    type.getIndexInfos().forEach((index) => markAsAnswer(index.valueType));
    if (type.isTypeReference()) {
      checker.getTypeArguments(type).forEach(markAsAnswer);
    }
  }
}

function isNullable(type) {
  const members = type.isUnionType() ? type.getTypes() : [type];
  return members.some((member) => member.flags & (TypeFlags.Null | TypeFlags.Undefined));
}

function listSignature(subject, signature) {
  const returned = signature.getReturnType();
  markAsAnswer(returned);
  note(subject, ...alternatives(returned).map((it) => `returns ${it}`));
  if (!isNullable(checker.getAwaitedType(returned))) {
    note(subject, "never returns null");
  }
  for (const [index, parameter] of signature.getParameters().entries()) {
    const type = checker.getTypeOfSymbol(parameter);
    if (!checker.isOptionalParameter(parameter.valueDeclaration.resolve())) {
      note(subject, `requires argument ${index}`);
    }
    if (parameter.name === "options") {
      // By their members, since the type that holds them changes when the first one is added.
      listFields(`${subject}(${index})`, checker.getNonNullableType(type), { isAnswer: false });
    } else {
      note(`${subject}(${index})`, ...alternatives(type));
    }
  }
}

function listFields(subject, type, { isAnswer }) {
  note(subject, ...type.getIndexInfos().map((index) => `other keys: ${spell(index.valueType)}`));
  for (const field of type.getProperties()) {
    const fieldType = checker.getNonMissingTypeOfSymbol(field);
    note(`${subject}.${field.name}`, ...alternatives(fieldType));
    if (isAnswer && !isOptional(field)) {
      note(`${subject}.${field.name}`, isNullable(fieldType) ? "present" : "present and not null");
    }
    if (!isAnswer && !isOptional(field)) {
      note(subject, `requires ${field.name}`);
    }
  }
}

function listMembers(prefix, type) {
  for (const member of type.getProperties().filter(isPublic)) {
    const memberType = checker.getTypeOfSymbol(member);
    // A symbol has a number after its name, which differs from one program to the next.
    const subject = `${prefix}.${member.name.replace(/@\d+$/, "")}`;
    if (member.flags & SymbolFlags.Method) {
      memberType.getCallSignatures().forEach((signature) => listSignature(subject, signature));
    } else {
      markAsAnswer(memberType);
      note(subject, ...alternatives(memberType), ...(isNullable(memberType) ? [] : ["not null"]));
    }
  }
}

function listClass(subject, symbol) {
  const statics = checker.getTypeOfSymbol(symbol);
  const instance = checker.getDeclaredTypeOfSymbol(symbol);
  note(subject, "class");
  if (instance.getProperty("stack")) {
    note(subject, "extends Error");
  }
  for (const signature of statics.getConstructSignatures()) {
    if (!(signature.declaration?.resolve().modifierFlags & HIDDEN)) {
      listSignature(`new ${subject}`, signature);
    }
  }
  listMembers(subject, statics);
  listMembers(`${subject}.prototype`, instance);
}

function listExport(subject, symbol) {
  if (symbol.flags & SymbolFlags.Class) {
    listClass(subject, symbol);
  } else if (symbol.flags & SymbolFlags.Function) {
    const signatures = checker.getTypeOfSymbol(symbol).getCallSignatures();
    signatures.forEach((signature) => listSignature(subject, signature));
  } else if (symbol.flags & SymbolFlags.Interface) {
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    listFields(subject, type, { isAnswer: answers.has(type.id) });
  } else if (symbol.flags & SymbolFlags.TypeAlias) {
    note(subject, ...alternatives(checker.getDeclaredTypeOfSymbol(symbol), { expand: true }));
  } else {
    note(subject, ...alternatives(checker.getTypeOfSymbol(symbol)));
  }
}

for (const [name, path] of Object.entries(ENTRIES)) {
  for (const exported of checker.getExportsOfModule(checker.getSymbolOfSourceFile(resolve(path)))) {
    const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const subject = `${name}.${exported.name}`;
    if (subjects.has(symbol)) {
      note(subject, `same as ${subjects.get(symbol)}`);
    } else {
      subjects.set(symbol, subject);
    }
  }
}

// Interfaces come last, when it is known which of them are answers.
const isInterface = ([symbol]) => Boolean(symbol.flags & SymbolFlags.Interface);
for (const [symbol, subject] of [...subjects].sort((a, b) => isInterface(a) - isInterface(b))) {
  if (["Progress", "LogLine"].includes(symbol.name)) {
    // Callbacks are given these.
    markAsAnswer(checker.getDeclaredTypeOfSymbol(symbol));
  }
  listExport(subject, symbol);
}
api.close();
console.log(JSON.stringify(listing));
