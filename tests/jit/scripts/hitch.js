// hitch.js LIBRARY MODE: frame 30 compiles two small functions. Between them, it compiles `heavy`
// to bytecode (lazy) or to machine code (optimize), or else only runs for long (run).
const addon = { exports: {} };
process.dlopen(addon, process.argv[2]);
const endFrame = addon.exports;
const mode = process.argv[3];

const statement = (_, i) => `if (x % ${i + 2} == 1) x = (x * 31 + ${i}) | 0;`;
const body = Array.from({ length: mode == "lazy" ? 40000 : 600 }, statement).join("\n");
(0, eval)(`function heavy(x) { if (x < 0) return x; ${body} return x; }`);

function before() {}
function after() {}

function spin(x) {
    for (let i = 0; i < 5e7; i++) x = (x * 31 + i) | 0;
    return x;
}

if (mode == "optimize") {
    %PrepareFunctionForOptimization(heavy);
    for (let i = 0; i < 3; i++) heavy(i);
}
endFrame();
for (let frame = 0; frame < 60; frame++) {
    if (frame == 30) {
        before();
        if (mode == "optimize") %OptimizeFunctionOnNextCall(heavy);
        globalThis.result = mode == "run" ? spin(1) : heavy(-1);
        after();
    }
    endFrame();
}
