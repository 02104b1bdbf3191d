// The first screen: the verdict, the findings and the loading times, in the report's words.

const MOST_FINDINGS = 5;
const MOST_FINDING_LINKS = 4;
const SHOWN_FOR_KIND = {freeze: 'freeze', limit: 'mean'}; // these have no frame

const verdictCaveats = data.report.lacks.filter((_, i) => data.bears_on_verdict[i]);

// For qprof's own sentences. `qprof pack` needs the capture's name to work when pasted.
const withCode = text =>
  text
    .split('`')
    .map((part, i) =>
      i % 2 ? element('code', {}, part === 'qprof pack' ? `${part} ${data.capture}` : part) : part,
    );
const caveatLine = ({what, remedy}) => paragraph('caveat', `${what}: `, ...withCode(remedy), '.');

// Whose it is and how sure that is, for a finding or a hitch.
function blameTags({cause, owner_text, confidence_text}) {
  return span(
    'tags',
    cause !== 'unknown' && keyOf(cause),
    span('tag', owner_text),
    span(`tag ${confidence_text}`, confidence_text),
  );
}

function adviceLines({player, developer, caveats}) {
  const advice = (who, text) =>
    text && span('', element('b', {}, `${who}: `), ...withCode(text), ' ');

  return [
    (player || developer) &&
      paragraph('advice', advice('Player', player), advice('Developer', developer)),
    ...caveats.map(caveatLine),
  ];
}

function findingItem(finding, earlier) {
  const [worst, ...others] = finding.places;
  const target = worst
    ? frameAddress(worst)
    : finding.kind in SHOWN_FOR_KIND &&
      addressOf(finding.process.views[0], {show: SHOWN_FOR_KIND[finding.kind]});
  const links = others.slice(0, MOST_FINDING_LINKS).map(frameLink);
  const sameAdvice = finding.advice
    ? earlier.findIndex(({advice}) => advice === finding.advice)
    : -1;
  const told = [...verdictCaveats, ...earlier.flatMap(other => other.caveats)].map(
    ({what}) => what,
  );
  const caveats = finding.caveats.filter(({what}) => !told.includes(what));
  const froze =
    finding.kind === 'freeze' ||
    (finding.kind === 'hitches' && worst?.view.hitchAt.get(worst.row)?.isFreeze);

  return element(
    'li',
    {className: `finding ${froze ? 'froze' : ''}`},
    element(
      'div',
      {className: 'headline'},
      element('h2', {}, target ? link(target, finding.title) : finding.title),
      blameTags(finding),
    ),
    paragraph(
      '',
      finding.text && `${finding.text}. `,
      finding.gain && span('gain', `${finding.gain}. `),
      sameAdvice >= 0 && span('dim', `Advice as in ${sameAdvice + 1}. `),
      links.length && span('dim', 'Next worst: ', ...joined(links, ', '), '. '),
      finding.slowdown &&
        stretchLink(finding.process.views[0], finding.slowdown, 'Compare it with the rest'),
    ),
    ...adviceLines(sameAdvice >= 0 ? {caveats} : {...finding, caveats}),
  );
}

// The limit is left out if another finding has told of its culprit.
function rankedFindings({findings}) {
  return findings.filter(
    ({is_ranked, kind, culprit}, i) =>
      is_ranked &&
      !(kind === 'limit' && findings.slice(0, i).some(other => other.culprit === culprit)),
  );
}

function findingItems(process, from, to) {
  const findings = rankedFindings(process);
  return findings
    .slice(from, to)
    .map((finding, i) => findingItem(finding, findings.slice(0, from + i)));
}

function loadLines({startup: {launch, loading}, views}) {
  const line = (label, title, text) =>
    paragraph(
      '',
      element('b', {}, `${label}: `),
      title,
      '. ',
      span('dim', `${capitalised(text)}.`),
    );
  const longest = loading.reduce((a, b) => (b.duration_ms > a.duration_ms ? b : a), loading[0]);

  return [
    launch && line('Start-up', launch.title, launch.text),
    longest &&
      line(
        loading.length > 1 ? `The longest of ${loading.length} loads` : 'Loading',
        stretchLink(views[0], longest, longest.title),
        longest.text,
      ),
  ].filter(Boolean);
}

const faultLine = (title, advice) =>
  paragraph('caveat', element('b', {}, `${title}. `), ...withCode(advice ?? ''));

// With nothing else to show, what the capture lacks is the answer.
function showEmptyCapture() {
  $('verdict').textContent = data.empty_title;
  $('notes').replaceChildren(
    ...data.report.lacks.map(caveatLine),
    ...data.report.setup.map(({text, advice}) => faultLine(text, advice)),
  );
}

function showFindings(process) {
  const {name, pid, verdict, findings, gpu} = process;

  document.title = `qprof: ${name}`;
  $('program').replaceChildren(
    element('b', {}, name),
    [` (pid ${pid})`, ...gpu.devices].join(' · '),
  );
  $('verdict').textContent = capitalised(verdict.text);
  $('summary').textContent = process.summary;
  $('notes').replaceChildren(
    ...verdictCaveats.map(caveatLine),
    ...findings
      .filter(finding => !finding.is_ranked)
      .map(({title, player}) => faultLine(title, player)),
  );
  $('findings').replaceChildren(...findingItems(process, 0, MOST_FINDINGS));
  $('loads').replaceChildren(...loadLines(process));
}
