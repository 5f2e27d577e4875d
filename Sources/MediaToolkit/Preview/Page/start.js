/* global select, Overview, Viewer */

/** @type {PageData} */
const data = JSON.parse(select("#data", HTMLScriptElement).text);
/** @type {Viewer} */
const viewer = new Viewer(data.cueLists, (story) => overview.focus(story));
const overview = new Overview(data, (stories, index) => viewer.open(stories, index));
